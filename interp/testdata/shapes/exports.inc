(export area)
