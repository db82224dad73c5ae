/* client PORT [QUIRK...]. Keys: b begins, hjkl drive, x fires, z quits. */
#include "peer.h"

static void show(int unused, char *text) {
    const char *gaps = is("only-spaces") ? " " : " \t\r\n";
    char *word = strtok(text, gaps), *width = strtok(NULL, gaps), *height = strtok(NULL, gaps);
    int cells = 0, objects = 0;
    if (!height || strcmp(word, "M")) return;
    while (cells < atoi(width) * atoi(height) && (word = strtok(NULL, gaps)) && !word[1]) cells++;
    if (cells < atoi(width) * atoi(height)) return;
    while ((word = strtok(NULL, gaps))) objects += *word == 'O';
    if (!objects && is("needs-a-tank")) raise(SIGSEGV);
    printf("map with %d objects\n", objects);
}

int main(int argc, char **argv) {
    static Inbox in;
    struct sockaddr_in server = loopback(argv[1]);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    quirks = argv + 2;
    if (connect(fd, (struct sockaddr *)&server, sizeof server)) return 1;
    for (;;) {
        struct pollfd fds[] = {{0, POLLIN, 0}, {fd, POLLIN, 0}};
        char key = 0, out[32] = "";
        poll(fds, 2, -1);
        if (fds[1].revents && !receive(fd, &in, show, 0)) return 0;
        if (fds[0].revents && read(0, &key, 1) < 1) return 0;
        const char *keys = "hjklbxz", *found = key ? strchr(keys, key) : NULL;
        if (!found) continue;
        char letter = (is("down-is-d") ? "LDURSFE" : is("mirrored") ? "RBULSFE" : "LBURSFE")[found - keys];
        if (found - keys < 4) sprintf(out, "^G%c%c$", is("space") ? ' ' : '_', letter);
        else sprintf(out, key == 'x' && is("aimed-fire") ? "^%c U$" : "^%c$", letter);
        if (is("no-dollar")) *strchr(out, '$') = '\n';
        send(fd, out, is("whole-buffer") ? sizeof out : strlen(out), 0);
        if (key == 'z') return 0;
    }
}
