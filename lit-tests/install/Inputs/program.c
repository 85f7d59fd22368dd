// A program that links the installed library: it runs -O1 on standard input.
#include <kgir.h>
#include <stdio.h>

// The library has a function of this name, which must not clash.
int kg_parse(void);
int kg_parse(void) {
    return 0;
}

int main(void) {
    static char text[1 << 16];
    size_t size = fread(text, 1, sizeof text, stdin);
    KgSession *session = kg_session_create(KG_INTERFACE);
    bool done = kg_session_parse(session, "<stdin>", text, size) &&
                kg_session_run(session, "default<O1>", NULL);
    printf("%s", done ? kg_session_print(session) : kg_session_messages(session));
    kg_session_destroy(session);
    return done ? kg_parse() : 1;
}
