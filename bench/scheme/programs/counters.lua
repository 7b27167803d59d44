local function make_account(balance)
  local count = 0
  return function(amount)
    count = count + 1
    balance = balance + amount + count
    return balance
  end
end
local total = 0
for i = 0, 299999 do
  local deposit = make_account(i)
  for j = 0, 9 do total = total + deposit(j) end
end
print(total)
