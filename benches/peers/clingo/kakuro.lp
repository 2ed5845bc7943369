1 { v(P,1..9) } 1 :- at(_,_,P).
:- total(L,S), not S #sum { N,P : v(P,N), at(L,_,P) } S.
:- total(L,_), N = 1..9, 2 { v(P,N) : at(L,_,P) }.
