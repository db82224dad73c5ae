/* The load generator: load PORT CLIENTS WARM_UP_SECONDS SECONDS
 *
 * Each client sends five commands a second: T, G, T, G, F. A T can always act at once, so each
 * is timed until the first map that shows the turret turned. Prints "measuring" when the
 * warm-up is over, and one JSON object at the end. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { TAIL = 1024, MOST_SAMPLES = 1 << 20 };
static const double PERIOD = 0.2;

typedef struct {
    int fd, step, held;
    char owner[32], turret, awaited, tail[TAIL];
    double sent_at;
} Client;

static double samples[MOST_SAMPLES];
static long sampled, frames, unanswered;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void say(Client *c, const char *text) {
    if (send(c->fd, text, strlen(text), MSG_NOSIGNAL) < 0) perror("send"), exit(1);
}

static void command(Client *c) {
    char text[8] = "^F$", way = "UBLR"[rand() % 4];
    int step = c->step++ % 5;
    if (step % 2) {
        sprintf(text, "^G_%c$", way);
    } else if (step < 4) {
        while (way == c->turret) way = "UBLR"[rand() % 4];
        sprintf(text, "^T_%c$", way);
        unanswered += c->awaited != 0;
        c->awaited = c->turret ? way : 0; /* the destroyed have no turret to turn */
        c->sent_at = now();
    }
    say(c, text);
}

/* Only a frame's end is kept: that is where the objects are. */
static void keep(Client *c, const char *data, int length) {
    if (length > TAIL) data += length - TAIL, length = TAIL;
    if (c->held + length > TAIL) {
        memmove(c->tail, c->tail + c->held + length - TAIL, TAIL - length);
        c->held = TAIL - length;
    }
    memcpy(c->tail + c->held, data, length);
    c->held += length;
}

static void receive(Client *c) {
    static char chunk[1 << 16];
    int length = recv(c->fd, chunk, sizeof chunk, 0);
    if (length <= 0) fprintf(stderr, "the server hung up\n"), exit(1);
    char *at = chunk, *end = chunk + length;
    for (char *dollar; (dollar = memchr(at, '$', end - at)); at = dollar + 1) {
        keep(c, at, dollar - at);
        char *own = memmem(c->tail, c->held, c->owner, strlen(c->owner));
        c->turret = own ? own[strlen(c->owner) + 2] : 0;
        if (c->awaited && c->turret == c->awaited && sampled < MOST_SAMPLES)
            samples[sampled++] = now() - c->sent_at;
        if (!own || c->turret == c->awaited) c->awaited = 0;
        c->held = 0, frames++;
    }
    keep(c, at, end - at);
}

static void serve(int poller, int wait_ms) {
    struct epoll_event events[256];
    for (int i = 0, n = epoll_wait(poller, events, 256, wait_ms); i < n; i++) receive(events[i].data.ptr);
}

static int ascending(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    int count = atoi(argv[2]), poller = epoll_create1(0), on = 1;
    Client *clients = calloc(count, sizeof *clients);
    for (Client *c = clients; c < clients + count; c++) {
        struct sockaddr_in a = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
        c->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(c->fd, (struct sockaddr *)&a, sizeof a)) return perror("connect"), 1;
        getsockname(c->fd, (struct sockaddr *)&a, &(socklen_t){sizeof a});
        sprintf(c->owner, " 127.0.0.1 %d ", ntohs(a.sin_port));
        setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        epoll_ctl(poller, EPOLL_CTL_ADD, c->fd, &(struct epoll_event){EPOLLIN, {.ptr = c}});
        c->step = rand() % 5;
        say(c, "^S$");
        usleep(300); /* players do not all arrive in the same millisecond */
        serve(poller, 0);
    }
    double next = now(), begin = next + atof(argv[3]), end = begin + atof(argv[4]), cpu = -1;
    for (long turn = 0; now() < end; serve(poller, 1)) {
        /* Random gaps, so that commands fall anywhere in a server's tick. 7919 mixes the rooms. */
        for (; next <= now(); next += PERIOD / count * (0.5 + drand48())) command(clients + turn++ * 7919 % count);
        if (cpu < 0 && now() >= begin) {
            cpu = clock(), sampled = frames = unanswered = 0;
            puts("measuring"), fflush(stdout);
        }
    }
    qsort(samples, sampled, sizeof *samples, ascending);
    printf("{\"median\": %g, \"p99\": %g, \"timed\": %ld, \"unanswered\": %ld, \"frames\": %g, \"load_cpu\": %g}\n",
           samples[sampled / 2], samples[sampled * 99 / 100], sampled, unanswered,
           frames / (end - begin) / count, (clock() - cpu) / CLOCKS_PER_SEC / (end - begin));
}
