#include "link.h"

#include <string.h>

enum { OPEN = 0x01, CREDIT = 0x02, DATA = 0x10, SEQUENCE_MASK = 0x0F };
enum { SEGMENT_SIZE = LINK_FRAME_SIZE - 1, BLOCK_FRAMES = 4 };

void link_init(struct link *link, const struct link_callbacks *callbacks)
{
    memset(link, 0, sizeof *link);
    link->callbacks = callbacks;
}

static bool start(struct link *link, bool is_sender, size_t size)
{
    if (link->direction != LINK_IDLE || size == 0 || size > LINK_MAX_MESSAGE) return false;
    link->direction = is_sender ? LINK_TX : LINK_RX;
    link->owes_control = true;
    link->size = (uint16_t)size;
    link->offset = 0;
    link->sequence = 0;
    link->allowed = 0;
    link->in_block = 0;
    return true;
}

static size_t segment_size(const struct link *link)
{
    size_t left = (size_t)(link->size - link->offset);
    return left < SEGMENT_SIZE ? left : SEGMENT_SIZE;
}

static void advance(struct link *link)
{
    link->offset += segment_size(link);
    link->sequence = (link->sequence + 1) & SEQUENCE_MASK;
    if (link->offset == link->size) link->direction = LINK_IDLE;
}

bool link_send(struct link *link, const uint8_t *message, size_t size)
{
    if (!start(link, true, size)) return false;
    memcpy(link->buffer, message, size);
    return true;
}

static void take_segment(struct link *link, const uint8_t *frame, struct link_piece *piece)
{
    if ((frame[0] & SEQUENCE_MASK) != link->sequence) {
        link->direction = LINK_IDLE;
        return;
    }
    *piece = (struct link_piece){frame + 1, segment_size(link), link->offset};
    advance(link);
    if (++link->in_block == BLOCK_FRAMES) {
        link->in_block = 0;
        link->owes_control = true;
    }
}

bool link_on_frame(struct link *link, const uint8_t *frame, struct link_piece *piece, uint32_t now_ms)
{
    *piece = (struct link_piece){0};
    if (link->direction != LINK_IDLE && (link->owes_control || link->allowed > 0)) return false;
    link->active_at_ms = now_ms;
    if (frame[0] == OPEN) {
        start(link, false, (size_t)frame[1] << 8 | frame[2]);
    } else if (frame[0] == CREDIT && link->direction == LINK_TX) {
        link->allowed = frame[1];
    } else if ((frame[0] & ~SEQUENCE_MASK) == DATA && link->direction == LINK_RX) {
        take_segment(link, frame, piece);
    }
    return true;
}

static void transmit(struct link *link, const uint8_t *frame, uint32_t now_ms)
{
    link->active_at_ms = now_ms;
    link->callbacks->transmit(frame);
}

static void send_control(struct link *link, uint32_t now_ms)
{
    const uint8_t open[LINK_FRAME_SIZE] = {OPEN, (uint8_t)(link->size >> 8), (uint8_t)link->size};
    const uint8_t credit[LINK_FRAME_SIZE] = {CREDIT, BLOCK_FRAMES};
    link->owes_control = false;
    transmit(link, link->direction == LINK_TX ? open : credit, now_ms);
}

static void send_segment(struct link *link, uint32_t now_ms)
{
    uint8_t frame[LINK_FRAME_SIZE] = {(uint8_t)(DATA | link->sequence)};
    memcpy(frame + 1, link->buffer + link->offset, segment_size(link));
    advance(link);
    link->allowed--;
    transmit(link, frame, now_ms);
}

void link_poll(struct link *link, uint32_t now_ms)
{
    if (link->direction == LINK_IDLE) return;
    if (link->owes_control) {
        send_control(link, now_ms);
    } else if (link->allowed > 0) {
        send_segment(link, now_ms);
    } else if (now_ms - link->active_at_ms >= LINK_TIMEOUT_MS) {
        link->direction = LINK_IDLE;
        link->callbacks->timed_out();
    }
}
