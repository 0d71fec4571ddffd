package main

import "github.com/sqlecs/sqlecs/store"

// framesKept is how many frames the server and the clients remember. It bounds how late a request can be.
const framesKept = 16

// A request goes from a client to the server. It may be late, out of order, or lost.
type request struct {
	player store.Entity
	saw    int          // the newest frame that the client has, or 0; this is its acknowledgement
	aims   []Vec        // the point that each shot flies to
	sell   store.Entity // an item, or 0
}

// A packet turns a client's view of one frame into its view of a later one. It too may be late, out of order, or lost.
type packet struct {
	base, frame  int // with base 0, the client starts from an empty view
	bodies       []sighting
	gone         []store.Entity // the bodies that were despawned, or are now out of sight
	gained, lost []store.Entity // the items in the player's bag
}

// A sighting is a body that is new to the client, or has changed.
type sighting struct {
	entity store.Entity
	body   Body
}
