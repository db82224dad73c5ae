/* directory PORT [QUIRK...] */
#include "peer.h"

enum { CALLERS = 16, ENTRIES = 128 };
static struct pollfd fds[CALLERS + 1];
static Inbox inboxes[CALLERS + 1];
static struct { int port; long added; } entries[ENTRIES];
static int count;

static void answer(int who, char *text) {
    char out[4096] = "^", *p = out + 1, *verb = strtok(text, " \t\r\n"), *word = strtok(NULL, " \t\r\n");
    int port = word ? atoi(word) : 0, i = 0;
    if (!verb || !strchr("AL", *verb)) return;
    if (*verb == 'L') {
        for (; i < count; i++)
            if (is("never-expires") || millis() < entries[i].added + 30000)
                p += sprintf(p, is("colons") ? "%s:%d\r" : "%s\t%d\r", is("any-address") ? "0.0.0.0" : "127.0.0.1",
                             is("no-ntohs") ? htons(entries[i].port) : entries[i].port);
    } else if (port > 0 && port < 65536 && !(is("one-entry") && count)) {
        while (i < count && entries[i].port != port && !is("one-per-address")) i++;
        if (i == count || !is("never-renews")) entries[i].added = millis();
        entries[i].port = port;
        count += i == count && count < ENTRIES - 1;
        p += sprintf(p, is("says-ok") ? "OK" : ":)");
    } else {
        p += sprintf(p, ":(");
    }
    *p++ = '$';
    send(fds[who].fd, out, p - out, MSG_NOSIGNAL);
}

int main(int argc, char **argv) {
    quirks = argv + 2;
    for (int i = 0; i <= CALLERS; i++) fds[i] = (struct pollfd){i ? -1 : listen_on(argv[1]), POLLIN, 0};
    while (poll(fds, CALLERS + 1, -1) > 0) {
        for (int i = 1; i <= CALLERS; i++)
            if (fds[i].revents && !receive(fds[i].fd, inboxes + i, answer, i)) close(fds[i].fd), fds[i].fd = -1;
        for (int i = 1; fds[0].revents && i <= CALLERS; i++)
            if (fds[i].fd < 0) {
                fds[i].fd = accept(fds[0].fd, NULL, NULL), inboxes[i].open = 0;
                break;
            }
    }
}
