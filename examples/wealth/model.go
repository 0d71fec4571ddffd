package main

import (
	"math/rand/v2"
	"slices"

	"github.com/sqlecs/sqlecs/query"
	"github.com/sqlecs/sqlecs/schema"
	"github.com/sqlecs/sqlecs/store"
)

// All that decides the next step is in the world, so a run can stop after any step.
var (
	model = schema.New()

	purse  = store.Define[Purse](model, "purse")
	rules  = store.DefineResource[Rules](model, "rules")
	census = store.DefineResource[Census](model, "census")
	random = store.DefineResource[rand.PCG](model, "random")

	agents = query.New1(query.Mut(purse))
)

// A Purse holds an agent's wealth.
type Purse struct{ Coins int }

// Rules are the parameters of a run.
type Rules struct{ Gift int }

// A Census is what the last step has measured.
type Census struct {
	Step int
	Gini float64 // 0 if all are equal, and near 1 if one agent has everything
}

const population, startingCoins = 200, 20

// populate sets up a new world, and leaves alone one that is being resumed.
func populate(tx *store.Tx, seed uint64) {
	if agents.Count(tx) > 0 {
		return
	}
	random.Set(tx, *rand.NewPCG(seed, 0))
	rules.Set(tx, Rules{Gift: 1})
	for range population {
		tx.Spawn(purse.Of(Purse{startingCoins}))
	}
}

// step moves the model on by one step.
func step(tx *store.Tx) {
	random.Edit(tx, func(source *rand.PCG) { giveCoins(tx, rand.New(source)) })
	census.Set(tx, Census{Step: census.Get(tx).Step + 1, Gini: gini(tx)})
}

// giveCoins has each agent give to a random other. The order matters, since an agent may pass on what it has just got.
func giveCoins(tx *store.Tx, r *rand.Rand) {
	most := rules.Get(tx).Gift
	order := agents.Entities(tx)
	r.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for giver, row := range agents.In(tx, order) {
		receiver := order[r.IntN(len(order))]
		if receiver == giver {
			continue
		}
		own := row.Get()
		gift := min(own.Coins, most)
		own.Coins -= gift
		purse.Edit(tx, receiver, func(p *Purse) { p.Coins += gift })
	}
}

// gini returns the Gini coefficient of the agents' wealth.
func gini(tx *store.Tx) float64 {
	var wealth []int
	for _, row := range agents.All(tx) {
		wealth = append(wealth, row.Get().Coins)
	}
	slices.Sort(wealth)
	var total, spread int
	for rank, coins := range wealth {
		total += coins
		spread += (2*rank + 1 - len(wealth)) * coins
	}
	return float64(spread) / float64(len(wealth)*total)
}
