package store

const memorySchema = ``
