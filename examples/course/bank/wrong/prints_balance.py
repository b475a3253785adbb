class Account:
    def __init__(self, opening):
        self.money = opening

    def deposit(self, amount):
        self.money += amount

    def withdraw(self, amount):
        if amount > self.money:
            raise ValueError
        self.money -= amount

    def balance(self):
        print(self.money)

    def __str__(self):
        return "Balance: " + str(self.money)
