#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grammar/parse.h"
#include "tools/kg-reduce.h"

enum { OPEN_DIRECTORIES = 16 };

// What the child leaves for its parent.
typedef struct KgSharedOutcome {
    volatile uint32_t stage;
    bool finished;
    int error; // why the script could not start
    KgVerdict verdict;
    uint64_t wording;
} Shared;

static const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGALRM};
static volatile sig_atomic_t interruption, expired, child_group;

// A test has a process group of its own, so that this ends all of a script's programs, and so that
// the terminal's interrupt is not taken for a crash.
static void stop_test(int number) {
    if (number == SIGALRM)
        expired = true;
    else
        interruption = number;
    if (child_group)
        kill(-child_group, SIGKILL);
}

static void handle_signals(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, inherited;
    for (size_t i = 0; i < KG_COUNT_OF(handled); i++) {
        sigaction(handled[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN || handled[i] == SIGALRM)
            sigaction(handled[i], &action, NULL);
    }
}

int kg_tester_interruption(void) {
    return interruption;
}

static bool fail(const KgTester *tester, const char *action, const char *what, int error) {
    kg_error(tester->tool->context, 0, "cannot %s '%s': %s", action, what, strerror(error));
    return false;
}

static bool make_directory(KgTester *tester) {
    KgArena *arena = tester->tool->arena;
    const char *parent = getenv("TMPDIR");
    char *path =
        (char *)kg_format(arena, "%s/kg-reduce-XXXXXX", parent && *parent ? parent : "/tmp");
    tester->directory = mkdtemp(path);
    if (!tester->directory)
        return fail(tester, "create", path, errno);
    tester->path = kg_format(arena, "%s/candidate.kg", path);
    return true;
}

bool kg_tester_start(KgTester *tester) {
    handle_signals(stop_test);
    int zeros = open("/dev/zero", O_RDWR);
    void *memory = mmap(NULL, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, zeros, 0);
    if (memory == MAP_FAILED)
        return fail(tester, "map", "/dev/zero", errno);
    close(zeros);
    tester->shared = memory;
    tester->check.progress = &tester->shared->stage;
    return !tester->script.count || make_directory(tester);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void kg_tester_finish(KgTester *tester) {
    if (tester->directory) // with whatever the script left beside its input
        nftw(tester->directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    handle_signals(SIG_DFL);
}

static uint64_t wording_of_error(const KgContext *context) {
    KG_FOR_EACH (const KgDiagnostic, diagnostic, &context->diagnostics) {
        if (diagnostic->severity != KG_ERROR)
            continue;
        uint64_t hash = 0;
        for (const char *at = diagnostic->message; *at;) {
            size_t length = strcspn(at, " ");
            if (strspn(at, "abcdefghijklmnopqrstuvwxyz") == length)
                hash = kg_hash_mix(hash, kg_hash_bytes(at, length));
            at += length + (at[length] == ' ');
        }
        return hash;
    }
    return 0;
}

typedef struct Job {
    const KgTester *tester;
    const char *text, *name;
} Job;

static void run_check(KgContext *context, void *data) {
    const Job *job = data;
    Shared *shared = job->tester->shared;
    const char *name = job->name ? job->name : "";
    KgModule *module =
        kg_parse(context, kg_source_add(context, name, job->text, strlen(job->text)));
    shared->verdict = module ? kg_check_pipeline(&job->tester->check, module).verdict : 0;
    shared->wording = shared->verdict == KG_VERDICT_ERROR ? wording_of_error(context) : 0;
    shared->finished = true;
    kg_flush_messages(job->tester->tool);
}

static void run_script(KgContext *context, void *data) {
    const KgTester *tester = ((const Job *)data)->tester;
    KgStrings words = tester->script;
    KG_PUSH(context->arena, &words, tester->path);
    KG_PUSH(context->arena, &words, NULL);
    (void)signal(SIGXFSZ, SIG_DFL);
    execvp(words.items[0], (char *const *)words.items);
    tester->shared->error = errno;
}

static _Noreturn void be_child(Job job) {
    handle_signals(SIG_DFL);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGTTOU, SIG_IGN);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    if (!job.name)
        dup2(nothing, STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    kg_context_protect(job.tester->tool->context, job.tester->script.count ? run_script : run_check,
                       &job);
    _exit(!job.tester->shared->finished);
}

static bool write_candidate(const KgTester *tester, const char *text) {
    FILE *file = fopen(tester->path, "w");
    bool written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && written) || fail(tester, "write", tester->path, errno);
}

static int wait_for(pid_t child, unsigned seconds) {
    int status = 0;
    setpgid(child, child);
    expired = false;
    child_group = child;
    if (interruption)
        kill(-child, SIGKILL);
    alarm(seconds);
    waitpid(child, &status, 0);
    alarm(0);
    child_group = 0;
    return status;
}

bool kg_tester_run(KgTester *tester, const char *text, const char *name, KgOutcome *outcome) {
    Shared *shared = tester->shared;
    *shared = (Shared){.stage = KG_NO_STAGE};
    if (tester->script.count && !write_candidate(tester, text))
        return false;
    kg_flush_messages(tester->tool);
    pid_t child = fork();
    if (child < 0)
        return fail(tester, "start", "a test", errno);
    if (!child)
        be_child((Job){tester, text, name});
    int status = wait_for(child, tester->seconds);
    *outcome = (KgOutcome){.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                           .status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                           .timed_out = expired && WIFSIGNALED(status),
                           .blame = {shared->verdict, shared->stage},
                           .wording = shared->wording};
    // A pass that exits has not finished either, whatever its status.
    if (!tester->script.count && !shared->finished && !outcome->signal && !outcome->status)
        outcome->status = 1;
    return shared->error ? fail(tester, "run", tester->script.items[0], shared->error)
                         : !interruption;
}
