MACHINE Spooler
/* A printer's spooler for 12 bytes. Each byte that it hands out gets a number, which wraps at 16.
   What has waited for 500 ticks with no byte put or taken is dropped, unless it is paused. */
VARIABLES paused, queue, idle, number
INVARIANT paused : BOOL & queue : seq(0..255) & size(queue) <= 12 & idle : 0..499 & number : 0..15
INITIALISATION paused, queue, idle, number := FALSE, [], 0, 0
OPERATIONS
  fits <-- put(byte) = PRE byte : 0..255 THEN
    IF size(queue) < 12 THEN queue, idle, fits := queue <- byte, 0, TRUE ELSE fits := FALSE END END;
  byte, serial <-- take = IF queue = [] THEN byte, serial := -1, -1
    ELSE byte, serial := first(queue), number || queue, idle, number := tail(queue), 0, (number + 1) mod 16 END;
  pause(on) = PRE on : BOOL THEN paused := on END;
  tick = IF paused = FALSE & queue /= [] THEN
    IF idle = 499 THEN queue, idle := [], 0 ELSE idle := idle + 1 END END
END
