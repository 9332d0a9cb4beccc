-- The highlight groups. A colour scheme or the person may define any of them first.
local M = {}

local LINKS = {
  StetTitle = 'Title',
  StetDim = 'Comment',
  StetKey = 'Special',
  StetPath = 'Directory',
  StetWarning = 'DiagnosticWarn',
  StetDanger = 'DiagnosticError',
  StetGood = 'Added',
  StetBad = 'Removed',
  StetCurrent = 'CursorLine',
  StetFiller = 'NonText',
}

---@param group string
---@return vim.api.keyset.get_hl_info
local function colours(group)
  return vim.api.nvim_get_hl(0, { name = group, link = false })
end

---@param colour integer
---@param background integer
---@param strength number
---@return integer
local function blend(colour, background, strength)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local top, bottom = math.floor(colour / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + unit * math.floor(bottom + (top - bottom) * strength)
  end
  return mixed
end

local function define()
  local dark = vim.o.background == 'dark'
  local background = colours('Normal').bg or (dark and 0x000000 or 0xFFFFFF)
  local green, red = 0x2EA043, 0xF85149
  -- Native diff colours are the same on both sides. Red and green say which side is which.
  ---@type table<string, table>
  local groups = {
    StetAddedLine = { bg = blend(green, background, 0.2), ctermbg = dark and 22 or 194 },
    StetAddedText = { bg = blend(green, background, 0.5), ctermbg = dark and 28 or 157 },
    StetRemovedLine = { bg = blend(red, background, 0.17), ctermbg = dark and 52 or 224 },
    StetRemovedText = { bg = blend(red, background, 0.42), ctermbg = dark and 88 or 217 },
  }
  for risk, source in pairs({ Low = 'DiagnosticInfo', Medium = 'DiagnosticWarn', High = 'DiagnosticError' }) do
    local found = colours(source)
    groups['StetRisk' .. risk] = { fg = found.fg, ctermfg = found.ctermfg, reverse = true, bold = true }
  end
  for name, target in pairs(LINKS) do
    groups[name] = { link = target }
  end
  for name, definition in pairs(groups) do
    vim.api.nvim_set_hl(0, name, vim.tbl_extend('error', definition, { default = true }))
  end
end

---Defines the groups, now and after each change of colour scheme.
function M.install()
  define()
  vim.api.nvim_create_autocmd('ColorScheme', {
    group = vim.api.nvim_create_augroup('stet.highlights', {}),
    callback = define,
  })
end

return M
