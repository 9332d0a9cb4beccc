-- Answers stet/editorDiagnostics from vim.diagnostic.
local workspace = require('stet.workspace')

local M = {}

local SEVERITIES = { [vim.diagnostic.severity.ERROR] = 'error', [vim.diagnostic.severity.WARN] = 'warning' }

---@param diagnostic vim.Diagnostic
---@return integer
local function character_column(diagnostic)
  local line = vim.api.nvim_buf_get_lines(diagnostic.bufnr, diagnostic.lnum, diagnostic.lnum + 1, false)[1]
  if not line then
    return diagnostic.col + 1
  end
  local _, characters = line:sub(1, diagnostic.col):gsub('[^\128-\191]', '')
  return characters + 1
end

---@param params? { uri?: string }
---@param reply fun(result: { diagnostics: table[] })
function M.collect(params, reply)
  local within = params
    and params.uri
    and vim.fs.normalize(vim.uri_to_fname(params.uri), { expand_env = false })
  local found = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(nil, { severity = vim.tbl_keys(SEVERITIES) })) do
    local buffer = diagnostic.bufnr --[[@as integer]]
    local is_file = vim.api.nvim_buf_is_valid(buffer) and vim.bo[buffer].buftype == ''
    local path = is_file and vim.fn.resolve(vim.api.nvim_buf_get_name(buffer)) or ''
    if path ~= '' and (not within or workspace.contains(within, path)) then
      table.insert(found, {
        uri = vim.uri_from_fname(path),
        line = diagnostic.lnum + 1,
        column = character_column(diagnostic),
        severity = SEVERITIES[diagnostic.severity],
        message = diagnostic.message,
        source = diagnostic.source,
      })
    end
  end
  reply({ diagnostics = found })
end

return M
