from init.drafted import CALLER, LIBRARY, MAIN, Drafted, blamed


def test_a_declared_benchmark_works_unedited(project):
    files = {
        "meson.build": """
            project('p', 'c')
            work = shared_library('work', 'src/work.c')
            executable('broken', 'src/broken.c')
            if get_option('benchmarks').enabled()
              subdir('bench')
            endif""",
        "meson_options.txt": "option('benchmarks', type: 'feature', value: 'disabled')",
        "src/work.c": LIBRARY,
        "src/broken.c": "does not compile",
        "bench/meson.build": """
            sum = executable('sum', 'sum.c', link_with: work)
            benchmark('a "sum"', sum, args: ['-n', files('input.txt')], env: {'SIZE': '2'})""",
        "bench/sum.c": CALLER,
        "bench/input.txt": "",
    }
    drafted = Drafted(project, files)
    assert drafted.config["benchmark"] == [
        {"name": 'a "sum"', "run": "bench/sum -n ../bench/input.txt", "cwd": "build", "env": {"SIZE": "2"}}
    ]
    assert (drafted.harness, drafted.inputs["packages"]) == (["bench/**"], "meson")
    assert blamed(project, "src/work.c", 'a "sum"') == ("work", "src/work.c", 3)


def test_an_undeclared_benchmark_is_known_by_its_name(project):
    build = "project('p', 'c')\nexecutable('p', 'p.c')\nexecutable('p-bench', 'bench.c')\n"
    drafted = Drafted(project, {"meson.build": build, "p.c": MAIN, "bench.c": MAIN})
    assert (drafted.runs, drafted.harness) == ({"p-bench": "build/p-bench"}, ["bench.c"])
