/* Who asks for the doors to open: the driver's cab or automatic train control (ATC). */
MACHINE Opening
SEES Sets
VARIABLES
    cab_open_left, cab_open_right, atc_command,
    open_request_left, open_request_right
INVARIANT
    cab_open_left : BOOL &
    cab_open_right : BOOL &
    atc_command : COMMAND &
    open_request_left : BOOL &
    open_request_right : BOOL &
    (open_request_left = TRUE => cab_open_left = TRUE or atc_command = open_left) &
    (open_request_right = TRUE => cab_open_right = TRUE or atc_command = open_right)
INITIALISATION
    cab_open_left, cab_open_right := FALSE, FALSE ||
    atc_command := no_command ||
    open_request_left, open_request_right := FALSE, FALSE
OPERATIONS
    /* ATC is obeyed in automatic mode, and the cab in the other two. */
    update_opening(train_mode, left_button, right_button, command) =
    PRE train_mode : MODE & left_button : BOOL & right_button : BOOL & command : COMMAND THEN
        cab_open_left, cab_open_right, atc_command := left_button, right_button, command ||
        IF train_mode = automatic THEN
            open_request_left := bool(command = open_left) ||
            open_request_right := bool(command = open_right)
        ELSE
            open_request_left, open_request_right := left_button, right_button
        END
    END
END
