-- The two buffers that show one text file before and after. What the `after` buffer holds is what lands.
local format = require('stet.ui.format')
local text = require('stet.buffers.text')

---@class stet.Pane
---@field before integer
---@field after integer
---@field path string
---@field package proposed string[] The lines that the sidecar last gave for `after`.
---@field private line_ending string
---@field private final_newline boolean
---@field note? string A difference that lines cannot show.
local Pane = {}
Pane.__index = Pane

local namespace = vim.api.nvim_create_namespace('stet.invisible')

---Neovim spells out only some invisible characters, and joins others to the letter before.
---@param buffer integer
---@param lines string[]
local function label_invisible(buffer, lines)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, line in ipairs(lines) do
    local names = {}
    for character in line:gmatch(format.NON_ASCII_CHARACTER) do
      names[#names + 1] = format.invisible_name(character)
    end
    if #names > 0 then
      vim.api.nvim_buf_set_extmark(buffer, namespace, row - 1, 0, {
        virt_text = {
          { ('hidden: %s'):format(table.concat(names, '', 1, math.min(#names, 4))), 'StetDanger' },
        },
        sign_text = '!',
        sign_hl_group = 'StetDanger',
      })
    end
  end
end

---@param buffer integer
---@param lines string[]
local function fill(buffer, lines)
  local options = vim.bo[buffer]
  local modifiable = options.modifiable
  options.modifiable = true
  text.set(buffer, table.concat(lines, '\n') .. '\n')
  options.modifiable, options.modified = modifiable, false
  label_invisible(buffer, lines)
end

---@param side string
---@param lines string[]
---@param path string
---@return integer
local function create_buffer(side, lines, path)
  local buffer = vim.api.nvim_create_buf(false, true)
  local options = vim.bo[buffer]
  local name = ('stet://%s/%s'):format(side, path)
  if vim.fn.bufexists(name) == 1 then
    name = ('stet://%s-%d/%s'):format(side, buffer, path)
  end
  vim.api.nvim_buf_set_name(buffer, name)
  -- A modeline in proposed text could fold or conceal a part of it.
  options.fileformat, options.undofile, options.modeline = 'unix', false, false
  local undolevels = options.undolevels
  options.undolevels = -1
  fill(buffer, lines)
  options.undolevels = undolevels
  options.filetype = vim.filetype.match({ filename = path, buf = buffer }) or ''
  return buffer
end

---@param content string
---@return boolean
local function ends_line(content)
  return content == '' or content:sub(-1) == '\n'
end

---@param content string
---@param line_ending string
---@return string[]
local function split(content, line_ending)
  local lines = vim.split(content, line_ending, { plain = true })
  if #lines > 1 and lines[#lines] == '' then
    table.remove(lines)
  end
  return lines
end

---@param path string
---@param preview stet.Preview
---@param editable boolean
---@return stet.Pane
function Pane.new(path, preview, editable)
  local before, after = preview.before, preview.after
  -- CRs are hidden only if every line of both sides has one, so a change of line endings shows.
  local crlf = (before .. after):find('\r\n', 1, true)
    and not (text.has_bare_line_feed(before) or text.has_bare_line_feed(after))
  local line_ending = crlf and '\r\n' or '\n'
  local self = setmetatable({ path = path, line_ending = line_ending }, Pane)
  self:adopt(preview)
  self.before = create_buffer('now', split(before, line_ending), path)
  self.after = create_buffer('proposed', self.proposed, path)
  vim.bo[self.before].modifiable, vim.bo[self.after].modifiable = false, editable

  -- With 'acwrite', quitting warns about amended text. A write goes nowhere, so autosave decides nothing.
  vim.bo[self.after].buftype = 'acwrite'
  vim.api.nvim_create_autocmd('BufWriteCmd', { buffer = self.after, command = 'setlocal nomodified' })
  vim.api.nvim_create_autocmd('BufReadCmd', {
    buffer = self.after,
    callback = function()
      fill(self.after, self.proposed)
    end,
  })
  return self
end

---@private
---@param preview stet.Preview
function Pane:adopt(preview)
  self.proposed, self.final_newline = split(preview.after, self.line_ending), ends_line(preview.after)
  self.note = nil
  if ends_line(preview.before) ~= self.final_newline then
    self.note = self.final_newline and 'adds the final newline' or 'no final newline'
  end
end

---Shows a newer preview, as one undo step.
---@param preview stet.Preview
function Pane:update(preview)
  self:adopt(preview)
  fill(self.after, self.proposed)
end

---@return boolean
function Pane:amended()
  return vim.api.nvim_buf_is_loaded(self.after) and not vim.deep_equal(text.lines(self.after), self.proposed)
end

---@return string
function Pane:content()
  local joined = table.concat(text.lines(self.after), self.line_ending)
  return joined ~= '' and self.final_newline and joined .. self.line_ending or joined
end

---@return boolean
function Pane:valid()
  return vim.api.nvim_buf_is_loaded(self.before) and vim.api.nvim_buf_is_loaded(self.after)
end

---Copies the amended text to an ordinary unnamed buffer, which Neovim will not drop unasked.
---@return integer buffer
function Pane:rescue()
  local buffer = vim.api.nvim_create_buf(true, false)
  vim.bo[buffer].fileformat = self.line_ending == '\r\n' and 'dos' or 'unix'
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, text.lines(self.after))
  vim.bo[buffer].filetype = vim.bo[self.after].filetype
  return buffer
end

function Pane:dispose()
  for _, buffer in ipairs({ self.before, self.after }) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
end

return Pane
