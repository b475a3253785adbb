class Account:
    def __init__(self, opening):
        self.__history = [opening]

    def deposit(self, amount):
        self.__history.append(amount)
        return self.balance()

    def withdraw(self, amount):
        if self.balance() - amount < 0:
            raise ValueError("no")
        self.deposit(-amount)

    def balance(self):
        return sum(self.__history)

    def __repr__(self):
        return f"Balance: {self.balance()}"
