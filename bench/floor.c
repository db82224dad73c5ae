/* The floor: floor FRAME_BYTES. An epoll loop with no game, that sends ready-made bytes as often
 * as our server sends maps: to each room of 8 twenty times a second, and in answer to a command. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { ROOM = 8, MOST = 8192, SHIFTS = 5, SHIFT_MS = 10 };

static long millis(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

int main(int argc, char **argv) {
    static int clients[MOST];
    static char frame[1 << 16], input[1024];
    int size = atoi(argv[argc - 1]), count = 0, on = 1, poller = epoll_create1(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in a = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    memset(frame, 'R', size), frame[0] = '^', frame[size - 1] = '$';
    if (bind(listener, (struct sockaddr *)&a, sizeof a) || listen(listener, SOMAXCONN)) return 1;
    getsockname(listener, (struct sockaddr *)&a, &(socklen_t){sizeof a});
    printf("listening on 127.0.0.1:%d\n", ntohs(a.sin_port)), fflush(stdout);
    epoll_ctl(poller, EPOLL_CTL_ADD, listener, &(struct epoll_event){EPOLLIN, {.fd = listener}});
    for (long shift = millis() / SHIFT_MS + 1;;) {
        struct epoll_event events[256];
        long wait = shift * SHIFT_MS - millis();
        for (int i = 0, n = epoll_wait(poller, events, 256, wait > 0 ? wait : 0); i < n; i++) {
            int fd = events[i].data.fd;
            if (fd == listener && count < MOST) {
                fd = clients[count++] = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
                setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
                epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
            } else if (recv(fd, input, sizeof input, 0) > 0) {
                send(fd, frame, size, MSG_NOSIGNAL);
            } else {
                epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
            }
        }
        /* Rooms tick in groups, as ours do. */
        for (; shift * SHIFT_MS <= millis(); shift++)
            for (int room = shift % SHIFTS; room * ROOM < count; room += SHIFTS)
                for (int i = room * ROOM; i < (room + 1) * ROOM && i < count; i++)
                    send(clients[i], frame, size, MSG_NOSIGNAL);
    }
}
