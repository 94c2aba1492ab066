import pytest
from init.drafted import CALLER, LIBRARY, MAIN, SMALLEST, Drafted, blamed, refusal


def lists(body, name="p"):
    return f"cmake_minimum_required(VERSION 3.16)\nproject({name} C)\n{body}\n"


def test_a_project_in_a_subfolder_works_unedited(project):
    top = """
        set(CMAKE_BUILD_TYPE Release)
        option(P_BUILD_BENCHMARKS "" OFF)
        option(P_USE_SYSTEM_BENCHMARK "" OFF)
        add_library(work src/work.c)
        if(P_BUILD_BENCHMARKS)
          add_subdirectory(benchmarks)
        endif()
        add_executable(broken src/broken.c)"""
    benchmarks = """
        function(measure name)
          add_executable(${name} ${name}.c)
          target_link_libraries(${name} work)
          set_target_properties(${name} PROPERTIES
            OUTPUT_NAME "run ${name}" RUNTIME_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/bin)
        endfunction()
        foreach(name IN ITEMS small large)
          measure(${name})
        endforeach()"""
    files = {
        "CMakeLists.txt": lists(top),
        "build/notes.txt": "",
        "src/work.c": LIBRARY,
        "src/broken.c": "does not compile",
        "benchmarks/CMakeLists.txt": benchmarks,
        "benchmarks/small.c": MAIN,
        "benchmarks/large.c": CALLER,
    }
    drafted = Drafted(project, {f"it's [c]/{name}": text for name, text in files.items()})
    assert drafted.runs == {"large": "'bin/run large'", "small": "'bin/run small'"}
    assert drafted.harness == [r"it's \[c]/benchmarks/**"]
    assert "-B build-cgci" in drafted.build
    assert "P_USE_SYSTEM_BENCHMARK" not in drafted.build
    assert blamed(project, "it's [c]/src/work.c", "large") == ("work", "it's [c]/src/work.c", 3)


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ("set(CMAKE_BUILD_TYPE Debug)", " -DCMAKE_C_FLAGS=-O2"),
        (
            "set(CMAKE_BUILD_TYPE Release)\nset(CMAKE_C_FLAGS -Wall)",
            " '-DCMAKE_C_FLAGS_RELEASE=-O3 -DNDEBUG -g'",
        ),
        ("add_compile_options(-O0)", ""),
    ],
)
def test_a_library_is_optimised_whatever_the_project_sets(project, settings, added):
    top = f"""{settings}
        add_library(work work.c)
        add_executable(bench bench.c)
        target_compile_options(bench PRIVATE -O2 -g)
        target_link_libraries(bench work)"""
    drafted = Drafted(project, {"CMakeLists.txt": lists(top), "work.c": LIBRARY, "bench.c": CALLER})
    assert drafted.build.splitlines()[0].endswith(f"=RelWithDebInfo{added}")
    assert ("Found no way to add `-O2` to `work`" in drafted.outcome.stderr) == (not added)


def test_a_program_starts_as_its_tests_or_its_inputs_suggest(project):
    top = """
        enable_testing()
        add_executable(tested bench/tested.c)
        add_test(NAME a COMMAND tested --in=${PROJECT_SOURCE_DIR}/bench/in.txt --benchmark_min_time=0)
        set_tests_properties(a PROPERTIES ENVIRONMENT SIZE=2)
        add_test(NAME b COMMAND tested --help)
        add_test(NAME c COMMAND tested absent)
        set_tests_properties(c PROPERTIES WILL_FAIL ON)
        add_executable(reader bench/reader.c)"""
    files = {"bench/tested.c": MAIN, "bench/reader.c": f'char *path = "in.txt";\n{MAIN}', "bench/in.txt": ""}
    assert Drafted(project, {"CMakeLists.txt": lists(top), **files}).config["benchmark"] == [
        {"name": "reader", "run": "../build/reader", "cwd": "bench"},
        {"name": "tested", "run": "./tested --in=../bench/in.txt", "cwd": "build", "env": {"SIZE": "2"}},
    ]


def test_other_peoples_benchmarks_are_left_out(project, tmp_path):
    def theirs(name):
        return {"CMakeLists.txt": lists(f"add_executable({name}_bench bench.c)", name), "bench.c": MAIN}

    project.write({tmp_path / "remote" / name: text for name, text in theirs("fetched").items()})
    top = f"""
        include(FetchContent)
        FetchContent_Declare(fetched URL {tmp_path}/remote)
        FetchContent_MakeAvailable(fetched)
        add_subdirectory(third_party/x)
        add_subdirectory(lib/copy)
        add_subdirectory(core)"""
    files = {"CMakeLists.txt": lists(top), "lib/copy/LICENSE": ""}
    for folder, name in {"third_party/x": "vendored", "lib/copy": "copied", "core": "own"}.items():
        files |= {f"{folder}/{file}": text for file, text in theirs(name).items()}
    assert Drafted(project, files).runs == {"own_bench": "build/core/own_bench"}


def test_library_code_never_joins_the_harness(project):
    top = """
        add_library(timing bench/timing.c src/benchmark.c)
        add_executable(bench bench/bench_main.c bench/fixture.c src/benchmark.c src/work.c src/bench.h)
        add_executable(sort bench/sort.c src/testing/check.c)"""
    names = ["bench/timing.c", "bench/bench_main.c", "bench/fixture.c", "src/benchmark.c", "src/work.c"]
    files = dict.fromkeys([*names, "src/bench.h", "src/testing/check.c"], "")
    drafted = Drafted(project, {"CMakeLists.txt": lists(top), "bench/sort.c": MAIN, **files})
    assert drafted.harness == ["bench/bench_main.c", "bench/sort.c"]


def test_tests_that_cannot_be_configured_are_switched_off(project):
    top = """
        option(BUILD_TESTING "" ON)
        option(NO_BENCHMARKS "" ON)
        if(BUILD_TESTING)
          find_package(Absent REQUIRED)
        endif()
        if(NOT NO_BENCHMARKS)
          add_executable(bench bench.c)
        endif()
        if(BIG_BENCH)
          add_executable(big bench.c)
        endif()"""
    presets = '{"version": 3, "configurePresets": [{"name": "x", "cacheVariables": {"BIG_BENCH": "ON"}}]}'
    drafted = Drafted(project, {**SMALLEST, "CMakeLists.txt": lists(top), "CMakePresets.json": presets})
    assert "-DBUILD_TESTING=OFF -DNO_BENCHMARKS=OFF -DBIG_BENCH=ON" in drafted.build


def test_benchmarks_among_the_tests_are_found(project):
    top = 'option(P_TESTS "" OFF)\nif(P_TESTS)\nadd_executable(perf_test t.c)\nadd_executable(unit t.c)\nendif()'
    drafted = Drafted(project, {"CMakeLists.txt": lists(top), "t.c": MAIN})
    assert (drafted.runs, drafted.harness) == ({"perf_test": "build/perf_test"}, [])


def test_a_makefile_beside_it_is_asked_if_cmake_has_no_benchmark(project):
    assert Drafted(project, {**SMALLEST, "CMakeLists.txt": lists("")}).runs == {"bench": "./bench"}


def test_a_build_system_can_be_chosen(project):
    files = {**SMALLEST, "CMakeLists.txt": lists("add_executable(bench bench.c)")}
    assert Drafted(project, files, "--build-system=make").runs == {"bench": "./bench"}


def test_a_missing_dependency_of_the_benchmarks_is_shown(project):
    top = 'option(WITH_BENCH "" OFF)\nif(WITH_BENCH)\nfind_package(Absent REQUIRED)\nendif()'
    outcome = refusal(project, {"CMakeLists.txt": lists(top)})
    assert outcome.status == 1
    assert "-DWITH_BENCH=ON" in outcome.stderr
    assert "AbsentConfig.cmake" in outcome.stderr
