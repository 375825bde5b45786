export const FILES = []

export const DIFFERENCES = []

export const CONFIG = {}
