// Functions whose names are hard to spell, for names.check.
package main

type Conn struct{ n int }
type TLSConn struct{ n int }
type List[T any] struct{ v []T }
type Tagged struct {
	A int `k:"a@b:1"`
}

func (c *Conn) Read(k int)    { c.n += k }
func (c *TLSConn) Read(k int) { c.n += 2 * k }
func (c Conn) Size() int      { return c.n }
func (l *List[T]) Push(v T)   { l.v = append(l.v, v) }
func Map[T any](v T) T        { return v }
func Mapi(v int) int          { return v }
func part()                   {}
func (c *Conn) clone()        { func() { part() }() }
func main() {
	a, b := &Conn{}, &TLSConn{}
	a.Read(1)
	b.Read(1)
	f := a.Size
	f()
	Mapi(1)
	a.clone()
	(&List[int]{}).Push(1)
	(&List[*Conn]{}).Push(a)
	Map(1)
	Map("s")
	Map(a)
	Map([]int{})
	Map(Tagged{})
	Map(map[string]int{})
	Map(make(<-chan int))
}
