/* stopwatch REPORT (program | shell) COMMAND...
 *
 * Writes to REPORT the command's exit status, the nanoseconds until its last process ended, the
 * peak resident KiB of its largest one, the microseconds of user and of kernel time, the page faults, and the
 * nanoseconds for which the command's first thread waited for a CPU. A shell stops itself once it is up, and the clock starts then.
 *
 * This is not Python because a child's peak memory starts at the size of the process that forked it.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define EXIT_CANNOT_RUN 127 /* as in a shell */

static long long now_in_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long microseconds(struct timeval time) { return time.tv_sec * 1000000LL + time.tv_usec; }

/* Return how long a process's first thread was ready to run and had no CPU, or 0 if the kernel does not say. */
static long long nanoseconds_queued(pid_t pid) {
    char path[64];
    long long queued = 0;
    snprintf(path, sizeof path, "/proc/%d/schedstat", pid);
    FILE *file = fopen(path, "r");
    if (!file) return 0;
    if (fscanf(file, "%*d %lld", &queued) != 1) queued = 0;
    fclose(file);
    return queued;
}

/* Wait until every descendant has ended, or a signal has ended the command. Return the command's exit
 * status, or minus that signal. When a shell stops itself, set *start to that time and let it go on. */
static int wait_for_all(pid_t command_pid, int is_shell, long long *start, long long *queued) {
    int status = 0;
    int options = is_shell ? WUNTRACED : 0;
    while (status >= 0) {
        int wait_status;
        siginfo_t child;
        /* A process's accounts go when it is reaped, so look before that. */
        if (waitid(P_ALL, 0, &child, WEXITED | WNOWAIT | options)) break;
        if (child.si_pid == command_pid) *queued = nanoseconds_queued(command_pid) - *queued;
        pid_t pid = waitpid(child.si_pid, &wait_status, options);
        if (pid != command_pid) continue;
        if (WIFSTOPPED(wait_status)) {
            options = 0; /* Only the first stop means that the shell is up. */
            *start = now_in_nanoseconds();
            kill(command_pid, SIGCONT);
        } else {
            status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -WTERMSIG(wait_status);
        }
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc < 4) return EXIT_USAGE;
    const char *report_path = argv[1];
    int is_shell = strcmp(argv[2], "shell") == 0;
    char **command = argv + 3;

    prctl(PR_SET_CHILD_SUBREAPER, 1); /* Orphans become our children, so that we can wait for them. */
    long long start = now_in_nanoseconds();
    pid_t command_pid = fork();
    if (command_pid < 0) {
        perror("fork");
        return 1;
    }
    if (command_pid == 0) {
        setpgid(0, 0); /* A script may signal its whole group. */
        execvp(command[0], command);
        perror(command[0]);
        _exit(EXIT_CANNOT_RUN);
    }
    long long queued = 0;
    int status = wait_for_all(command_pid, is_shell, &start, &queued);
    long long elapsed = now_in_nanoseconds() - start;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    FILE *report = fopen(report_path, "w");
    if (!report) {
        perror(report_path);
        return 1;
    }
    fprintf(report, "%d %lld %ld %lld %lld %ld %lld\n", status, elapsed, usage.ru_maxrss, microseconds(usage.ru_utime),
            microseconds(usage.ru_stime), usage.ru_minflt + usage.ru_majflt, queued);
    return fclose(report) == 0 ? 0 : 1;
}
