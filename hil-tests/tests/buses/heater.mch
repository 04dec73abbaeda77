MACHINE heater
SETS MODE = {off, eco, boost}
DEFINITIONS POWER(m, t) == {off |-> 0, eco |-> t, boost |-> 2 * t}(m)
VARIABLES mode, target, power
INVARIANT mode : MODE & target : -10..30 & power : -20..60
INITIALISATION mode, target, power := off, 5, 0
OPERATIONS
    set_mode(new) = PRE new : MODE THEN mode, power := new, POWER(new, target) END;
    set_target(degrees) = PRE degrees : -10..30 THEN target, power := degrees, POWER(mode, degrees) END
END
