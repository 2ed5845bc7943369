1 { v(P,1..rows) } 1 :- cell(P).
:- R = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
:- C = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
:- box(_,B), N = 1..rows, not 1 { v(P,N) : box(P,B) } 1.
:- num(P,S), region(P,G), not S #sum { N,Q : v(Q,N), region(Q,G) } S.
:- region(_,G), N = 1..rows, 2 { v(P,N) : region(P,G) }.
