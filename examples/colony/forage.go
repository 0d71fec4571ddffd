package main

const basket = 12 // portions

// forage fills the basket of each villager who is done at a grove, and sends them home.
func forage(t turn) {
	for forager, row := range finished.All(t.tx) {
		place := row.Get().Place
		if village.Has(t.tx, place) {
			continue
		}
		// The grove may have withered meanwhile. Then Edit does nothing, and the basket stays empty.
		grove.Edit(t.tx, place, func(g *Grove) {
			picked := min(basket, int(g.Ripe))
			g.Ripe -= float64(picked)
			give(t.tx, forager, g.Food, picked)
		})
		errand.Set(t.tx, forager, errandTo(t, row.Entity(1)))
	}
}
