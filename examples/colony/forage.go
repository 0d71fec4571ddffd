package main

const basket = 12 // portions

// forage fills the basket of each villager who is done at a grove, and sends them home.
func forage(f frame) {
	for forager, row := range finished.All(f.tx) {
		place := row.Get().Place
		if village.Has(f.tx, place) {
			continue
		}
		// The grove may have withered meanwhile. Then Edit does nothing, and the basket stays empty.
		grove.Edit(f.tx, place, func(g *Grove) {
			picked := min(basket, int(g.Ripe))
			g.Ripe -= float64(picked)
			give(f.tx, forager, g.Food, picked)
		})
		errand.Set(f.tx, forager, errandTo(f, row.Entity(1)))
	}
}
