package agent

import (
	"bufio"
	"io"
)

// eachRecord visits the whole JSON lines of an agent's own file from an offset, and returns the offset after the last.
func eachRecord[T any](path string, offset int64, visit func(T)) int64 {
	file, size := openRegular(path)
	if file == nil {
		return offset
	}
	defer file.Close()
	reader := bufio.NewReader(io.NewSectionReader(file, offset, max(size-offset, 0)))
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return offset
		}
		offset += int64(len(line))
		visit(decode[T](line))
	}
}
