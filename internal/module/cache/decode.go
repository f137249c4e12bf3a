package cache

import (
	"bytes"
	"encoding/gob"
	"sync"
)

// A gob stream describes its types before its first value, and a new decoder takes longer over those than over a
// record. All records of one build start with the same description, so a decoder that has read it is used again.

// recordTypes returns that description: what an encoder writes only the first time.
var recordTypes = sync.OnceValue(func() []byte {
	var stream bytes.Buffer
	encoder := gob.NewEncoder(&stream)
	_ = encoder.Encode(record{}) // A failure shows when a record is saved.
	first := stream.Len()
	_ = encoder.Encode(record{})
	return stream.Bytes()[:first-(stream.Len()-first)]
})

// recordDecoder has read recordTypes from its input.
type recordDecoder struct {
	*gob.Decoder
	input *bytes.Reader
}

var recordDecoders sync.Pool

func decodeRecord(data []byte, r *record) error {
	value, hasOurTypes := bytes.CutPrefix(data, recordTypes())
	if !hasOurTypes {
		return gob.NewDecoder(bytes.NewReader(data)).Decode(r)
	}
	decoder, isUsed := recordDecoders.Get().(*recordDecoder)
	if isUsed {
		decoder.input.Reset(value)
	} else {
		input := bytes.NewReader(data)
		decoder = &recordDecoder{gob.NewDecoder(input), input}
	}
	if err := decoder.Decode(r); err != nil {
		return err
	}
	recordDecoders.Put(decoder)
	return nil
}
