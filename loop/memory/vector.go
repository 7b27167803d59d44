package memory

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/errand/errand/internal/store"
)

const scaleBytes = 4

// pack gives a byte for each dimension, after the float32 that scales them to length 1. A search
// reads every vector, and this is a quarter of the reading.
func pack(v []float32) []byte {
	data, largest, squares := make([]byte, scaleBytes+len(v)), peak(v), 0.0
	for i, x := range v {
		step := math.Round(float64(x) / largest * math.MaxInt8)
		data[scaleBytes+i] = byte(int8(step))
		squares += step * step
	}
	binary.LittleEndian.PutUint32(data, math.Float32bits(float32(1/math.Sqrt(squares))))
	return data
}

// similarity is the cosine between v and a packed vector, times the length of v.
func similarity(v []float32, data []byte) float32 {
	steps := data[scaleBytes:][:len(v)]
	var sum float32
	for i, x := range v {
		sum += x * float32(int8(steps[i]))
	}
	return sum * math.Float32frombits(binary.LittleEndian.Uint32(data))
}

func peak(v []float32) (largest float64) {
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	return largest
}

func hasDirection(v []float32) bool {
	largest := peak(v)
	return largest > 0 && !math.IsInf(largest, 0)
}

// nearest keeps the memories most similar to a vector, and among equals the newest.
type nearest struct {
	to    []float32
	limit int
	best  []neighbour
}

type neighbour struct {
	id         int64
	similarity float32
}

func (n *nearest) consider(v store.Vector) {
	next := neighbour{v.ID, similarity(n.to, v.Data)}
	if next.similarity <= 0 || len(n.best) == n.limit && next.similarity < n.best[n.limit-1].similarity {
		return
	}
	i, _ := slices.BinarySearchFunc(n.best, next, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), cmp.Compare(b.id, a.id))
	})
	n.best = slices.Insert(n.best, i, next)
	n.best = n.best[:min(len(n.best), n.limit)]
}

func (n *nearest) ids() []int64 {
	ids := make([]int64, len(n.best))
	for i, b := range n.best {
		ids[i] = b.id
	}
	return ids
}
