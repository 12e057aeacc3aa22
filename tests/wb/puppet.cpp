/* Does what each line of the file in its argument says. A timer's line number is that of its command.
 * Commands are a verb, a number and a text in hexadecimal. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include <lapse/lapse.h>
#include <wb.h>

#include "cuda/cuda_runtime.h"

static FILE *script;
static int line;

static string from_hexadecimal(const char *digits)
{
    string text;

    for (; digits[0] && digits[1]; digits += 2)
        text += static_cast<char>(strtol(string(digits, 2).c_str(), nullptr, 16));
    return text;
}

static void crowd(int turns)
{
    for (int turn = 0; turn < turns; turn++) {
        wbTime_start(Compute, "outer");
        wbTime_start(Copy, "inner");
        wbTime_stop(Copy, "inner");
        wbTime_stop(Compute, "outer");
    }
}

static void run_crowd(int turns)
{
    std::thread others[3];

    for (std::thread &other : others)
        other = std::thread(crowd, turns);
    crowd(turns);
    wbTimer_toJSON();
    for (std::thread &other : others)
        other.join();
}

static void run_loop(int turns, bool misspelt)
{
    for (int turn = 0; turn < turns; turn++) {
        const string message = std::to_string(turn);

        wbTime_start(Compute, message.c_str());
        wbTime_stop(Compute, misspelt ? "stpe" : message.c_str());
    }
}

static void use_timer(const string &verb, wbTimerKind_t kind, const string &text)
{
    errno = EDOM;
    if (verb == "start")
        wbTimer_start(kind, text, "dir/lab.cu", "begin", line);
    else if (verb == "stop")
        wbTimer_stop(kind, text, "other.cu", "end", line);
    else if (verb == "start_bare")
        wbTimer_start(kind, nullptr, nullptr, line);
    else if (verb == "stop_bare")
        wbTimer_stop(kind, "other.cu", "end", line);
    else
        abort();
    if (errno != EDOM)
        abort();
}

static void obey()
{
    static char command[1 << 16], digits[sizeof command];
    char word[16];

    while (fgets(command, sizeof command, script)) {
        int number = 0;

        line++;
        digits[0] = '\0';
        sscanf(command, "%15s %d %s", word, &number, digits);

        const string verb = word, text = from_hexadecimal(digits);

        if (verb == "json") {
            printf("[%s]\n", wbTimer_toJSON().c_str());
        } else if (verb == "xml") {
            printf("%s", wbTimer_toXML().c_str());
        } else if (verb == "new") {
            _timer = wbTimer_new();
        } else if (verb == "delete") {
            wbTimer_delete(_timer);
        } else if (verb == "thread") {
            std::thread(obey).join();
        } else if (verb == "join") {
            return;
        } else if (verb == "crowd") {
            run_crowd(number);
        } else if (verb == "number" || verb == "misspell") {
            run_loop(number, verb == "misspell");
        } else if (verb == "fork") { /* both obey the rest, which is in the buffer by now; the child goes first */
            if (fork() > 0)
                wait(nullptr);
        } else if (verb == "wait") {
            printf("ready %d\n", getpid());
            fflush(stdout);
            getchar();
        } else if (verb == "launch") {
            kernel_is_queued() = true;
        } else if (verb == "push") {
            lapse_push(text.c_str());
        } else if (verb == "pop") {
            lapse_pop();
        } else {
            use_timer(verb, static_cast<wbTimerKind_t>(number), text);
        }
    }
}

int main(int count, char **arguments)
{
    script = count == 2 ? fopen(arguments[1], "r") : nullptr;
    if (!script)
        return 98;
    obey();
    return 0;
}
