1 { v(P,1..rows) } 1 :- cell(P).
:- num(P,N), not v(P,N).
:- R = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
:- C = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
:- box(_,B), N = 1..rows, not 1 { v(P,N) : box(P,B) } 1.
