package interp

// An Object is a host's own value, which programs can only hold and pass back.
type Object interface {
	// Describe returns what is written between #< and >. It may be called from any goroutine.
	Describe() string
	// Handle returns the string that stands for the object in data that leaves the interpreter.
	Handle() string
}

// Opaque returns a new value for an object.
func Opaque(o Object) Value { return wrap(kindObject, &o) }

// Object returns what an [Opaque] value holds.
func (v Value) Object() (Object, bool) {
	if !v.is(kindObject) {
		return nil, false
	}
	return *as[Object](v), true
}
