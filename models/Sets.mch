/* The vocabulary that every part of the door controller shares. */
MACHINE Sets
SETS
    MODE = {automatic, manual, depot};
    SIDE = {left, right};
    PLATFORM = {no_platform, left_platform, right_platform, both_platforms};
    COMMAND = {no_command, open_left, open_right, close_all}
END
