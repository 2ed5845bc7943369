{ x(P) } :- cell(P).
:- x(P), x(Q), adj(P,Q).
:- num(P,N), region(P,G), not N { x(Q) : region(Q,G) } N.
seen((0,0)) :- not x((0,0)).
seen((0,1)) :- x((0,0)).
seen(Q) :- seen(P), not x(P), adj(P,Q).
:- cell(P), not x(P), not seen(P).
crossed(Q,D) :- to(P,D,Q), not x(P), not x(Q), region(P,G), not region(Q,G).
crossed(Q,D) :- crossed(P,D), to(P,D,Q), not x(Q).
:- crossed(P,D), to(P,D,Q), not x(Q), region(P,G), not region(Q,G).
