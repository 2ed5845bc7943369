1 { v(P,1..rows) } 1 :- cell(P).
:- num(P,N), not v(P,N).
:- R = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
:- C = 0..rows-1, N = 1..rows, not 1 { v((R,C),N) : cell((R,C)) } 1.
hidden(L,I) :- at(L,I,P), at(L,J,Q), J < I, v(P,N), v(Q,M), M > N.
:- total(L,N), not N #count { I : at(L,I,_), not hidden(L,I) } N.
