MACHINE Node
/* A node on a bus. Frames carry a counter that wraps at 256. One out of turn costs 8 points, and
   one in turn earns 1 back. From 128 points the node is passive, and from 256 it is off, until
   the bus has been idle 128 times in a row. */
SETS STATUS = {active, passive, off}
VARIABLES status, errors, quiet, expected, synced
INVARIANT status : STATUS & errors : 0..255 & quiet : 0..127 & expected : 0..255 & synced : BOOL
INITIALISATION status, errors, quiet, expected, synced := active, 0, 0, 0, FALSE
DEFINITIONS rate(points) == BEGIN IF points >= 128 THEN status := passive ELSE status := active END || errors := points END
OPERATIONS
  good <-- frame(counter) = PRE counter : 0..255 THEN
    IF status = off THEN quiet, good := 0, FALSE
    ELSE expected, synced := (counter + 1) mod 256, TRUE ||
      IF synced = FALSE or counter = expected THEN rate(max({0, errors - 1})) || good := TRUE
      ELSIF errors + 8 >= 256 THEN status, quiet, good := off, 0, FALSE
      ELSE rate(errors + 8) || good := FALSE END
    END END;
  idle = IF status = off THEN
    IF quiet = 127 THEN status, errors, synced := active, 0, FALSE ELSE quiet := quiet + 1 END END;
  resync = synced := FALSE
END
