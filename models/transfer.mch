/* One end of a link that carries messages of up to 300 bytes in frames of 8, one message at a time.
 *
 *   OPEN    0x01, the length's high byte, its low byte     announces a message
 *   CREDIT  0x02, a count                                  asks for so many more DATA frames
 *   DATA    0x10 + a number that wraps from 15 to 0        has the next 7 bytes
 *
 * Frames are padded with zeros. `transmit` and `give_up` are the controller's own: it
 * performs them by itself, at the times that hil.toml gives.
 */
MACHINE transfer
SETS MODE = {idle, opening, waiting, sending, granting, receiving}

DEFINITIONS
    BYTE == 0..255;
    LONGEST == 300;
    BLOCK == 4;  /* the DATA frames that this end asks for at a time */
    OPEN == 1;
    CREDIT == 2;
    DATA == 16;
    ANNOUNCED == (256 * frame(2) + frame(3));
    AT(place) == (IF done + place <= size(message) THEN message(done + place) ELSE 0 END);
    FINISH == mode, message, total, done, number, credit := idle, [], 0, 0, 0, 0;
    ADVANCE(at_end_of_block) ==
        IF done + 7 >= total THEN
            FINISH
        ELSE
            done, number, credit := done + 7, (number + 1) mod 16, credit - 1 ||
            IF credit = 1 THEN mode := at_end_of_block END
        END

VARIABLES mode, message, total, done, number, credit
INVARIANT
    mode : MODE &
    message : seq(BYTE) & size(message) <= LONGEST &  /* while it is being sent */
    total : 0..LONGEST &   /* the length of the whole message */
    done : 0..LONGEST &    /* how much of it has been sent, or received */
    number : 0..15 &       /* of the next DATA frame */
    credit : BYTE &        /* the DATA frames until the next CREDIT */
    (mode : {sending, receiving} => credit > 0)

INITIALISATION FINISH

OPERATIONS
    send(payload) =
    PRE payload : seq(BYTE) & size(payload) >= 1 & size(payload) <= LONGEST & mode = idle THEN
        mode, message, total := opening, payload, size(payload)
    END;

    /* Hands on the `piece` of the message that a frame has, and how many bytes came `before` it.
     * A frame that does not fit the mode is ignored. One with the wrong number ends the transfer. */
    before, piece <-- receive(frame) = PRE frame : 1..8 --> BYTE & mode : {idle, waiting, receiving} THEN
        IF mode = receiving & frame(1) = DATA + number THEN
            before, piece := done, tail(frame) /|\ min({7, total - done}) || ADVANCE(granting)
        ELSE
            before, piece := 0, [] ||
            IF mode = idle & frame(1) = OPEN & ANNOUNCED : 1..LONGEST THEN
                mode, total := granting, ANNOUNCED
            ELSIF mode = waiting & frame(1) = CREDIT & frame(2) > 0 THEN
                mode, credit := sending, frame(2)
            ELSIF mode = receiving & frame(1) : DATA..DATA + 15 THEN
                FINISH
            END
        END
    END;

    frame <-- transmit =
    SELECT mode = opening THEN
        frame, mode := [OPEN, total / 256 mod 256, total mod 256, 0, 0, 0, 0, 0], waiting
    WHEN mode = granting THEN
        frame, mode, credit := [CREDIT, BLOCK, 0, 0, 0, 0, 0, 0], receiving, BLOCK
    WHEN mode = sending THEN
        frame := [DATA + number, AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)] || ADVANCE(waiting)
    END;

    /* The other end has fallen silent. */
    give_up = SELECT mode : {waiting, receiving} THEN FINISH END
END
