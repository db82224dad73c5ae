/* client PORT [QUIRK...]. Keys: b begins, hjkl drive, x fires, z quits. */
#include "peer.h"

static char picture[80];
static int has_tank;

static void show(int fd, char *text) {
    char cells_seen[80] = "", me[8];
    struct sockaddr_in local;
    getsockname(fd, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    sprintf(me, " %d ", ntohs(local.sin_port));
    has_tank = strstr(text, me) != NULL;
    if (is("small-maps") && strlen(text) > 2048) return;
    const char *gaps = is("only-spaces") ? " " : " \t\r\n";
    char *word = strtok(text, gaps), *width = strtok(NULL, gaps), *height = strtok(NULL, gaps);
    int cells = 0, objects = 0;
    if (!height || strcmp(word, "M")) return;
    while (cells < atoi(width) * atoi(height) && (word = strtok(NULL, gaps)) && !word[1])
        if (cells++ < 72) cells_seen[cells - 1] = *word;
    if (cells < atoi(width) * atoi(height)) return;
    while ((word = strtok(NULL, gaps))) objects += *word == 'O';
    if (!objects && is("needs-a-tank")) raise(SIGSEGV);
    if (!objects && is("leaves-when-dead")) exit(0);
    printf("map with %d objects\n%s\n", objects, strcpy(picture, cells_seen));
}

int main(int argc, char **argv) {
    static Inbox in;
    struct sockaddr_in server = loopback(argv[1]);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    quirks = argv + 2;
    if (connect(fd, (struct sockaddr *)&server, sizeof server)) return 1;
    for (char last = 0;;) {
        struct pollfd fds[] = {{0, POLLIN, 0}, {fd, POLLIN, 0}};
        char key = 0, out[32] = "";
        poll(fds, 2, -1);
        if (fds[1].revents && !receive(fd, &in, show, fd)) return 0;
        if (fds[1].revents && is("redraws")) printf("map with 0 objects\n%s\n", picture);
        if (fds[0].revents && read(0, &key, 1) < 1) return 0;
        const char *keys = "hjklbxz", *found = key ? strchr(keys, key) : NULL;
        if (!found || (found - keys < 4 && is("waits-for-tank") && !has_tank)) continue;
        if (key == last && is("no-repeats")) continue;
        last = key;
        char letter = (is("down-is-d") ? "LDURSFE" : is("mirrored") ? "RBULSFE" : "LBURSFE")[found - keys];
        if (found - keys < 4) sprintf(out, "^G%c%c$", is("space") ? ' ' : '_', letter);
        else sprintf(out, key == 'x' && is("aimed-fire") ? "^%c U$" : "^%c$", letter);
        if (is("no-dollar")) *strchr(out, '$') = '\n';
        send(fd, out, is("whole-buffer") ? sizeof out : strlen(out), 0);
        if (key == 'z') return 0;
    }
}
