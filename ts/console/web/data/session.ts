import { createContext } from 'preact'
import { useContext } from 'preact/hooks'

export const MayWrite = createContext(false)

/** False under `klamm.console=read-only`. The user's ACLs may still refuse a write. */
export const useMayWrite = (): boolean => useContext(MayWrite)
