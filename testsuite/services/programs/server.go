// GET /N gives the sum of the squares up to N, and /served how many such requests there have been.
// Each of them calls main.answer once, grows the stacks of new goroutines, and calls C's malloc.
package main

// #include <stdlib.h>
import "C"

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
)

var served int64
var garbage [64][]byte

func sumOfSquares(from, to int) int {
	if from > to {
		return 0
	}
	return from*from + sumOfSquares(from+1, to)
}

//go:noinline
func answer(question int) int {
	atomic.AddInt64(&served, 1)
	C.free(C.malloc(C.size_t(question)))
	garbage[question%len(garbage)] = make([]byte, 100000)
	sums := make(chan int)
	go func() { sums <- sumOfSquares(1, question/2) }()
	go func() { sums <- sumOfSquares(question/2+1, question) }()
	return <-sums + <-sums
}

func main() {
	http.HandleFunc("/served", func(response http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(response, atomic.LoadInt64(&served))
	})
	http.HandleFunc("/", func(response http.ResponseWriter, request *http.Request) {
		question, _ := strconv.Atoi(request.URL.Path[1:])
		fmt.Fprintln(response, answer(question))
	})
	listener, err := net.Listen("unix", "socket")
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.Serve(listener, nil))
}
