package store

const conversationSchema = ``
