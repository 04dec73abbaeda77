MACHINE Transceiver
/* Confines the faults of a node on a bus. A failed send counts 8 and a failed reception 1, and each
   success takes 1 back. From 128 on either count the node is passive. Beyond 255 for sending it is
   off, until the bus has been idle 128 times. */
SETS STANDING = {active, passive, off}
VARIABLES standing, sent, heard, idle
INVARIANT standing : STANDING & sent : 0..255 & heard : 0..128 & idle : 0..127
INITIALISATION standing, sent, heard, idle := active, 0, 0, 0
DEFINITIONS settle(ss, hh) == BEGIN sent, heard := ss, hh ||
  IF ss >= 128 or hh >= 128 THEN standing := passive ELSE standing := active END END
OPERATIONS
  send(ok) = PRE ok : BOOL THEN IF standing /= off THEN
    IF ok = TRUE THEN settle(max({0, sent - 1}), heard)
    ELSIF sent + 8 > 255 THEN standing, idle := off, 0
    ELSE settle(sent + 8, heard) END END END;
  hear(ok) = PRE ok : BOOL THEN IF standing /= off THEN
    IF ok = FALSE THEN settle(sent, min({128, heard + 1}))
    ELSIF heard = 128 THEN settle(sent, 119)
    ELSE settle(sent, max({0, heard - 1})) END END END;
  rest = IF standing = off THEN
    IF idle = 127 THEN standing, sent, heard := active, 0, 0 ELSE idle := idle + 1 END END
END
