/* Every wire type, under names that Rust or the binding itself has a use for. */
MACHINE awkward
INCLUDES left.Part
PROMOTES left.flip
SETS STATE = {zulu, Self, alpha, ALPHA}; C = {Ok, Err}; OPTION
VARIABLES type, self, left_on, match, where, loop, Big
INVARIANT
    type : STATE & self : OPTION & left_on : BOOL & Big : INTEGER &
    match : STATE +-> -2..2 &
    where : struct(fn : C, impl : POW(POW(C))) &
    loop : seq(BOOL) & size(loop) <= 2
INITIALISATION
    type, left_on, match, loop, Big := zulu, FALSE, {}, [], 0 ||
    self :: OPTION || where := rec(fn : Ok, impl : {})
OPERATIONS
    reset(arguments, out, answer, operation, foo, as, Async) =
    PRE
        arguments : STATE & out : OPTION & answer : BOOL & foo : STATE +-> -2..2 &
        operation : seq(BOOL) & size(operation) <= 2 &
        as : struct(fn : C, impl : POW(POW(C))) & Async : -1099511627776..1099511627776
    THEN
        type, self, left_on, match := arguments, out, answer, foo ||
        loop, where, Big := operation, as, Async
    END;
    super, crate <-- observe = super, crate := type, left_on;
    new = skip;
    into = SELECT 1 = 2 THEN skip END;
    Reset = skip;
    report = skip
END
