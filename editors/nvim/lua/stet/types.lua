---@meta
-- The sidecar's payloads, as docs/protocol.md describes them.

---@class stet.Error
---@field message string
---@field code? integer
---@field data? { code: string, hint?: string, reason?: string }

---@alias stet.Callback fun(err: stet.Error?, result: any)

---@class stet.Hunk
---@field id integer
---@field old_start integer
---@field old_lines integer
---@field new_start integer
---@field new_lines integer

---@class stet.File
---@field path string
---@field uri string
---@field action 'create'|'modify'|'rename'|'delete'|'remove'|'read'
---@field old_path? string
---@field binary? boolean
---@field secret? boolean
---@field size integer
---@field added integer
---@field removed integer
---@field hunks stet.Hunk[]

---@class stet.Proposal
---@field id string
---@field kind 'edit'|'command'|'read'
---@field tool string
---@field caller string
---@field title string
---@field risk 'low'|'medium'|'high'
---@field scope string
---@field created integer
---@field warnings string[]
---@field files stet.File[]
---@field diff string
---@field command? string
---@field working_dir? string
---@field sandbox? string
---@field unsaved_files? string[]
---@field always_allow? string

---@class stet.Preview
---@field index integer
---@field before string
---@field after string

---@class stet.Job
---@field job_id string
---@field command string
---@field working_dir string
---@field caller string
---@field running boolean
---@field exit_code? integer

---@class stet.BufferState
---@field uri string
---@field modified boolean
---@field encoding? string
---@field lossy boolean
