package main

import "github.com/sqlecs/sqlecs/store"

// sell trades an item, and whatever is set in it, for gold. It does nothing unless the seller has the item, so a request
// that comes twice is paid once.
//
// A crash loses the last few ticks. No one misses a step or a shot, but a player who was told of a sale would miss
// the gold. So the trade is confirmed only once the file has it. The tick does not wait for that.
func (s *server) sell(tx *store.Tx, seller, goods store.Entity) {
	if !carriedBy.Has(tx, goods, seller) {
		return
	}
	sale := Trade{Seller: seller, Item: goods}
	for _, e := range append(carriedBy.Descendants(tx, goods), goods) {
		part, _ := item.Get(tx, e)
		sale.Price += part.Worth
	}
	tx.Despawn(goods)
	purse.Edit(tx, seller, func(p *Purse) { p.Gold += sale.Price })
	receipt := tx.Spawn(trade.Of(sale))
	tx.OnSaved(func() { s.confirm(receipt, sale) })
}
