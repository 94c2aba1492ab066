/* stopwatch REPORT (program | shell) COMMAND...
 *
 * Writes to REPORT the command's exit status, the nanoseconds until its last process ended, and the
 * peak resident KiB of its largest one. A shell stops itself once it is up, and the clock starts then.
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

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    long long start = now();
    pid_t command = fork();
    if (command < 0) return perror("fork"), 1;
    if (command == 0) {
        setpgid(0, 0); /* a script may signal its whole group */
        execvp(argv[3], argv + 3);
        perror(argv[3]);
        _exit(127);
    }

    int status = 0, options = strcmp(argv[2], "shell") ? 0 : WUNTRACED, event;
    for (pid_t pid; status >= 0 && (pid = waitpid(-1, &event, options)) > 0;) {
        if (pid != command) continue;
        if (WIFSTOPPED(event)) {
            options = 0;
            start = now();
            kill(command, SIGCONT);
        } else {
            status = WIFEXITED(event) ? WEXITSTATUS(event) : -WTERMSIG(event);
        }
    }
    long long elapsed = now() - start;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    FILE *report = fopen(argv[1], "w");
    if (!report) return perror(argv[1]), 1;
    fprintf(report, "%d %lld %ld\n", status, elapsed, usage.ru_maxrss);
    return fclose(report) != 0;
}
