// Reads IPC with Arrow's Go library, and prints its rows as JSON or writes it again.
//
//	relay stream|file INPUT [OUTPUT none|lz4|zstd]
package main

import (
	"errors"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

type reader interface {
	Schema() *arrow.Schema
	Read() (arrow.RecordBatch, error)
}

type writer interface {
	Write(arrow.RecordBatch) error
	Close() error
}

var codecs = map[string][]ipc.Option{"lz4": {ipc.WithLZ4()}, "zstd": {ipc.WithZstd()}}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func openReader(format string, input *os.File) (reader, error) {
	if format == "file" {
		return ipc.NewFileReader(input)
	}
	return ipc.NewReader(input)
}

func openWriter(format string, output *os.File, options []ipc.Option) (writer, error) {
	if format == "file" {
		return ipc.NewFileWriter(output, options...)
	}
	return ipc.NewWriter(output, options...), nil
}

func eachBatch(source reader, visit func(arrow.RecordBatch) error) {
	for {
		batch, err := source.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		check(visit(batch))
	}
}

func main() {
	if len(os.Args) != 3 && len(os.Args) != 5 {
		log.Fatal("usage: relay stream|file INPUT [OUTPUT none|lz4|zstd]")
	}
	format := os.Args[1]
	source := must(openReader(format, must(os.Open(os.Args[2]))))
	if len(os.Args) == 3 {
		eachBatch(source, func(batch arrow.RecordBatch) error {
			return array.RecordToJSON(batch, os.Stdout)
		})
		return
	}
	output := must(os.Create(os.Args[3]))
	options := append(codecs[os.Args[4]], ipc.WithSchema(source.Schema()))
	sink := must(openWriter(format, output, options))
	eachBatch(source, sink.Write)
	check(sink.Close())
	check(output.Close())
}
