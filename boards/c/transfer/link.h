/* Messages of up to 300 bytes over frames of 8, in one direction at a time. */
#ifndef LINK_H
#define LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINK_FRAME_SIZE = 8, LINK_MAX_MESSAGE = 300, LINK_TIMEOUT_MS = 200 };

/* The link calls these from link_poll. */
struct link_callbacks {
    void (*transmit)(const uint8_t frame[LINK_FRAME_SIZE]);
    void (*timed_out)(void);
};

/* A part of a message, as it has come in a frame. */
struct link_piece {
    const uint8_t *bytes;
    size_t size, offset;
};

struct link {
    const struct link_callbacks *callbacks;
    enum { LINK_IDLE, LINK_TX, LINK_RX } direction;
    bool owes_control; /* an OPEN as a sender, a CREDIT as a receiver */
    uint8_t sequence;
    uint8_t allowed;  /* the frames that the receiver has asked for */
    uint8_t in_block; /* the frames that have come since our last CREDIT */
    uint16_t size, offset;
    uint32_t active_at_ms;
    uint8_t buffer[LINK_MAX_MESSAGE];
};

void link_init(struct link *link, const struct link_callbacks *callbacks);

/* Copies the message. Returns false if it is empty or too long, or the link is busy. */
bool link_send(struct link *link, const uint8_t *message, size_t size);

/* Returns false if the link has a frame to send first. `piece` is empty unless the frame has one. */
bool link_on_frame(struct link *link, const uint8_t *frame, struct link_piece *piece, uint32_t now_ms);

/* Sends at most one frame. The clock may start anywhere, and wrap. */
void link_poll(struct link *link, uint32_t now_ms);

#endif
