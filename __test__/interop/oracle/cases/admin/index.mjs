export const FILES = []

export const DIFFERENCES = []
