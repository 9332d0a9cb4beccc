-- Chooses the folders that the sidecar serves.
local config = require('stet.config')

local M = {}

---@param directory string
---@return boolean
local function too_wide(directory)
  local real = vim.uv.fs_realpath(directory) or directory
  return vim.fs.dirname(real) == real or real == vim.uv.fs_realpath(vim.uv.os_homedir() or '')
end

---@param path string
---@return string?
local function repository_of(path)
  local root = vim.fs.root(path, '.git')
  return root and not too_wide(root) and root or nil
end

---Returns the folder to serve now. The home directory and `/` must be asked for by name.
---@return string?
function M.folder()
  if config.options.root then
    return vim.fs.normalize(vim.fn.fnamemodify(vim.fs.normalize(config.options.root), ':p'))
  end
  local directory = vim.fs.normalize(vim.fn.getcwd(), { expand_env = false })
  if not too_wide(directory) then
    return repository_of(directory) or directory
  end
  local name = vim.api.nvim_buf_get_name(0)
  return name ~= '' and vim.bo.buftype == '' and repository_of(name) or nil
end

---@param folder string
---@param path string
---@return boolean
function M.contains(folder, path)
  return vim.startswith(vim.fs.normalize(path, { expand_env = false }) .. '/', (folder:gsub('/*$', '/', 1)))
end

return M
