package main

import (
	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/store"
)

var stores = query.New1(query.Read(holds).At(0, 1)).Where(query.With(village, 0))

// give adds some of one kind of food to what a villager or a village holds.
func give(tx *store.Tx, holder, kind store.Entity, amount int) {
	if amount > 0 && tx.Alive(kind) { // a grove's Food is a field, not an edge, so it can outlive its target
		stack, _ := holds.Get(tx, holder, kind)
		holds.Set(tx, holder, kind, Stack{stack.Amount + amount})
	}
}

// take removes up to an amount of one kind of food, and returns how much that was. An empty stack is no edge at all.
func take(tx *store.Tx, holder, kind store.Entity, amount int) int {
	stack, _ := holds.Get(tx, holder, kind)
	if stack.Amount <= amount {
		holds.Remove(tx, holder, kind)
		return stack.Amount
	}
	holds.Set(tx, holder, kind, Stack{stack.Amount - amount})
	return amount
}

// stored adds up the stacks that a query matches.
func stored(tx *store.Tx, q query.Query1[Stack]) (amount int) {
	for _, row := range q.All(tx) {
		amount += row.Get().Amount
	}
	return amount
}
